from .nms import NmsTest
from .nms_bugs import NMS3_BUGS
from .nms_trt_bugs import nms_trt_bugs


class TestMulticlassNms3(NmsTest):
    op = "multiclass_nms3"
    outputs = ("Out", "Index", "NmsRoisNum")
    has_rois_num = True
    known_bugs = [*NMS3_BUGS, *nms_trt_bugs(op)]
