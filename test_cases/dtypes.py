"""Paddle's numbers for data types, as `dtype` attributes take them."""

CODES = {"bool": 0, "int32": 2, "int64": 3, "float16": 4, "float32": 5, "float64": 6}
