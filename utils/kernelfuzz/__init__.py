"""Random Loom kernels whose results are worked out here, with none of hrxc's code."""
