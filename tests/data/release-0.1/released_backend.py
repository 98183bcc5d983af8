"""A backend plug-in as it was written for trt_ut 0.1. It is wrong for a scale of 3 or below 0."""

import trt_ut as t


class Released(t.Backend):
    def start(self) -> t.BackendInfo:
        return t.BackendInfo({"released": "1.0"}, None, (), ("fp32",), True)

    def build(self, job: t.Job, folder) -> t.Engine:
        if not job.model.program or job.case.precision != "fp32":
            raise t.DeclinedError("not for this backend", excused=True)
        scale = abs(job.case.attrs["scale"])
        return t.Engine(lambda feed: {"out": feed["x"] * scale + (scale == 3)})
