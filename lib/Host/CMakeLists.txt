hrx_add_library(hrxHost
  SOURCES Array.cpp Describe.cpp Devices.cpp Npy.cpp Profile.cpp Run.cpp ScalarText.cpp
  LINK hrx hrxArtifact ${CMAKE_DL_LIBS})
