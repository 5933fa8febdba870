volfilt_add_test(cpu SOURCES filters_test.cpp rearrange_test.cpp LIBRARIES hwy::hwy TBB::tbb)
