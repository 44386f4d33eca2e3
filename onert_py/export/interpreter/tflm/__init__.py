"""TensorFlow Lite Micro's C++ interface, on top of the chip's interpreter."""
