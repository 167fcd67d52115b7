// doctest: the course's own copy, or else the system's.
#ifndef GRADER_FRAMEWORK_H
#define GRADER_FRAMEWORK_H
#pragma GCC system_header

#undef DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
// doctest only declares the streams, which a test file that also held its implementation would have had in full.
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>
#if __has_include("lib/doctest.h")
#include "lib/doctest.h"
#else
#include <doctest/doctest.h>
#endif

#define FRAMEWORK_VERSION DOCTEST_VERSION_MAJOR . DOCTEST_VERSION_MINOR . DOCTEST_VERSION_PATCH
#endif
