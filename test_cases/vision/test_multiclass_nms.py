from .nms import NmsTest
from .nms_trt_bugs import NMS


class TestMulticlassNms(NmsTest):
    op = "multiclass_nms"
    known_bugs = NMS
