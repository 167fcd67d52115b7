// Catch2: the course's own copy, or else the system's.
#ifndef GRADER_FRAMEWORK_H
#define GRADER_FRAMEWORK_H
#pragma GCC system_header

#undef CATCH_CONFIG_MAIN
#if __has_include("lib/catch.hpp")
#include "lib/catch.hpp"
#elif __has_include("lib/catch_amalgamated.hpp")
#include "lib/catch_amalgamated.hpp"
#elif __has_include(<catch2/catch_all.hpp>)
#include <catch2/catch_all.hpp>
#else
#include <catch2/catch.hpp>
#endif

#define FRAMEWORK_VERSION CATCH_VERSION_MAJOR . CATCH_VERSION_MINOR . CATCH_VERSION_PATCH
#endif
