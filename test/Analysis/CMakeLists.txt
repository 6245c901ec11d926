hrx_add_unit_test(AnalysisTests SOURCES EffectsTest.cpp LINK hrxAnalysis MLIRParser)
