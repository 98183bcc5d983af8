"""The installed Paddle's version, for the ops that Paddle 3 accepts or computes differently."""

from trt_ut.authoring.installed import is_paddle_3

PADDLE_2 = not is_paddle_3()
