#include "nshtrainer/support/hash.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <zlib.h>

#include <array>
#include <fstream>

#include "nshtrainer/support/error.hpp"

namespace nt {
namespace {

void check_openssl(bool succeeded) {
  if (!succeeded) throw Error("OpenSSL cannot compute SHA-256");
}

}  // namespace

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  check_openssl(context_ && EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) == 1);
}

void Sha256::update(std::string_view bytes) {
  check_openssl(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1);
}

std::string Sha256::finish() {
  std::array<unsigned char, 32> digest{};
  check_openssl(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr) == 1);
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string sha256_of_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string buffer(size_t{1} << 18U, '\0');
  Sha256 hash;
  while (file) {
    file.read(buffer.data(), std::ssize(buffer));
    hash.update({buffer.data(), static_cast<size_t>(file.gcount())});
  }
  if (!file.eof()) throw IoError("cannot read " + path.string());
  return hash.finish();
}

uint32_t zip_crc32(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

}  // namespace nt
