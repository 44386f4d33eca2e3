"""What the microcontroller cores share: drivers that walk an image, weight packing and toolchains."""
