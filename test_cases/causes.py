"""The causes of Paddle-TRT bugs that several modules share. Entries with one cause are one bug."""

NEGATIVE_BATCH_AXIS = "In static mode the teller declines the batch axis as 0, but not as -rank."
STATIC_BOOL = "In static mode the teller accepts bool, which TensorRT cannot reshape or transpose."
ENTERING_SCALAR = (
    "A scalar from another engine has the shape [1], as in the ranges that Paddle collects, and "
    "the converter takes it for a vector."
)
