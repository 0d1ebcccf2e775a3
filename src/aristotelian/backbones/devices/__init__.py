"""Choose a device and a precision, and time the device."""
