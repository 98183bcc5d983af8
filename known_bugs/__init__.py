"""The built-in stores of bugs, one for each install."""
