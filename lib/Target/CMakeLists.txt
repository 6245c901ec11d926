hrx_add_library(hrxTarget SOURCES Chip.cpp LINK hrxStaticLLVM)
