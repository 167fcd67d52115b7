// A test file or a student's source may have a main of its own, which gives way to the framework's.
#pragma weak main
