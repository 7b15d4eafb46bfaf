// SPDX-License-Identifier: Apache-2.0
#include "model/decompressor.hpp"

#include <zstd.h>

#include <string>

#include "model/error.hpp"
#include "model/pack.hpp"

namespace quern::model {
namespace {

class ZstdReader {
 public:
  explicit ZstdReader(Extent file) : file_(std::move(file)) {}

  std::size_t read(ZSTD_outBuffer output) {
    while (output.pos < output.size) {
      if (input_.pos == input_.size) {
        input_ = {buffer_.data(), file_.read(offset_, buffer_.data(), buffer_.size()), 0};
        offset_ += input_.size;
      }
      if (input_.size == 0 && is_between_frames_) break;
      const std::size_t before = output.pos;
      const std::size_t result = ZSTD_decompressStream(context_.get(), &output, &input_);
      if (ZSTD_isError(result) != 0)
        throw Error(std::string("it is damaged (") + ZSTD_getErrorName(result) + ")");
      is_between_frames_ = result == 0;
      if (input_.size == 0 && output.pos == before && !is_between_frames_)
        throw Error("it is cut short");
    }
    return output.pos;
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  Extent file_;
  std::uint64_t offset_ = 0;
  std::string buffer_ = std::string(ZSTD_DStreamInSize(), '\0');
  ZSTD_inBuffer input_{};
  bool is_between_frames_ = true;
};

}  // namespace

bool can_pack() { return true; }

Decompressor decompress(Extent file) {
  return [reader = std::make_shared<ZstdReader>(std::move(file))](char* buffer, std::size_t bytes) {
    return reader->read({buffer, bytes, 0});
  };
}

}  // namespace quern::model
