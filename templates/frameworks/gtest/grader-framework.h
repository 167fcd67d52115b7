// GoogleTest, from wherever the compiler finds it.
#ifndef GRADER_FRAMEWORK_H
#define GRADER_FRAMEWORK_H
#pragma GCC system_header

#include <gtest/gtest.h>

// Its headers state no version.
#define FRAMEWORK_VERSION installed
#endif
