// A test replaces this file.
