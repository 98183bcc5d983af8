from .nms import NmsTest


class TestMulticlassNms3(NmsTest):
    op = "multiclass_nms3"
    outputs = ("Out", "Index", "NmsRoisNum")
    has_rois_num = True
