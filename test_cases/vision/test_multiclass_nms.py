from .nms import NmsTest
from .nms_trt_bugs import KEEP_TOP_K_BUGS, nms_trt_bugs


class TestMulticlassNms(NmsTest):
    op = "multiclass_nms"
    known_bugs = nms_trt_bugs(op) + KEEP_TOP_K_BUGS
