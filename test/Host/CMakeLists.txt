hrx_add_unit_test(HostTests SOURCES HostTest.cpp LINK hrxHost)
