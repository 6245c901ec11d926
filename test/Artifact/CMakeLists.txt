hrx_add_unit_test(ArtifactTests SOURCES FormulaTest.cpp ManifestTest.cpp LINK hrxArtifact)
target_compile_definitions(ArtifactTests PRIVATE HRX_TEST_INPUTS="${CMAKE_CURRENT_SOURCE_DIR}/Inputs")
