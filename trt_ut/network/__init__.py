"""TensorRT's networks as data: read, compared and evaluated. Nothing here knows Paddle."""
