from .nms import NmsTest
from .nms_trt_bugs import nms_trt_bugs


class TestMulticlassNms(NmsTest):
    op = "multiclass_nms"
    known_bugs = nms_trt_bugs(op)
