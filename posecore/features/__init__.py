"""From a photo to the stack of channels that trees read."""
