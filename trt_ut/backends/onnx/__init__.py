"""The routes through Paddle2ONNX."""
