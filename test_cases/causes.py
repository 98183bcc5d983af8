"""The causes of Paddle-TRT bugs that several modules share. Entries with one cause are one bug."""

NEGATIVE_BATCH_AXIS = "In static mode the teller declines the batch axis as 0, but not as -rank."
NO_HOPPER_KERNEL = "No tactic of the plugin runs, most likely for want of a Hopper kernel."
PLUGIN_INTEGERS = "The teller accepts integers, but the generic plugin has formats for floats only."
PLUGIN_PADDING = "A declined op falls to the generic plugin, which aborts on all but plain padding."
STATIC_BOOL = "In static mode the teller accepts bool, which TensorRT cannot reshape or transpose."
