"""Espressif's Xtensa cores: the ESP32 and the ESP32-S3."""
