# Debian's CMake package for libzip fails unless its command-line tools are installed too.
find_library(HRX_ZIP_LIBRARY zip REQUIRED)

hrx_add_library(hrxHost
  SOURCES Array.cpp ArrayFile.cpp Devices.cpp ForeignFormats.cpp Npy.cpp Npz.cpp Parameters.cpp
    ScalarText.cpp
  LINK hrx-runtime hrxArtifact ${HRX_ZIP_LIBRARY} ${CMAKE_DL_LIBS})
