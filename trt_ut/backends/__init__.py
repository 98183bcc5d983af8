"""The only code that imports Paddle, TensorRT or ONNX. It runs inside workers."""
