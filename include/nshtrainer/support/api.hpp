#pragma once

/// Exports a declaration from libnshtrainer, whose other symbols are hidden.
#define NT_API __attribute__((visibility("default")))
