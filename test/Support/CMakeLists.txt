hrx_add_unit_test(SupportTests SOURCES DataTypeTest.cpp OutputsTest.cpp LINK hrxSupport)
