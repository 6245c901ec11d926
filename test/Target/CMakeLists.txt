hrx_add_unit_test(TargetTests SOURCES ChipTest.cpp LaneLayoutTest.cpp LINK hrxTarget)
