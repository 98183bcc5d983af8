from .nms import NmsTest


class TestMulticlassNms(NmsTest):
    op = "multiclass_nms"
