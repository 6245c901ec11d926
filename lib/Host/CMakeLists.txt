hrx_add_library(hrxHost
  SOURCES Array.cpp Describe.cpp Devices.cpp Npy.cpp Profile.cpp Run.cpp ScalarText.cpp
    Bindings.cpp DrawProgram.cpp Parameters.cpp
  LINK hrx hrxArtifact ${CMAKE_DL_LIBS})
