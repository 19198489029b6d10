#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "nshtrainer/support/api.hpp"

struct evp_md_ctx_st;

namespace nt {

/// The SHA-256 of bytes that arrive in pieces.
class NT_API Sha256 {
 public:
  Sha256();

  /// Adds the next piece.
  void update(std::string_view bytes);

  /// The digest in lower-case hex; nothing may be added afterwards.
  std::string finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

/// The SHA-256 of a file in lower-case hex.
NT_API std::string sha256_of_file(const std::filesystem::path& path);

/// The CRC-32 that a zip file keeps for each record.
NT_API uint32_t zip_crc32(std::string_view bytes);

}  // namespace nt
