#pragma once

#include <exception>
#include <stdexcept>
#include <string>

#include "nshtrainer/support/api.hpp"

namespace nt {

/// The base of every error that nshtrainer throws.
class NT_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A config, or a file holding one, is invalid.
class NT_API ConfigError : public Error {
 public:
  using Error::Error;
};

/// The program asks for something that cannot work; the message gives the fix.
class NT_API UsageError : public Error {
 public:
  using Error::Error;
};

/// A file cannot be read or written.
class NT_API IoError : public Error {
 public:
  using Error::Error;
};

/// The message of a caught exception.
NT_API std::string message_of(const std::exception_ptr& error);

}  // namespace nt
