"""Native Paddle as the reference, and Paddle Inference's TensorRT engine."""
