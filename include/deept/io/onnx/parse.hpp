#pragma once

#include <google/protobuf/arena.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <onnx/onnx_pb.h>

#include <memory>
#include <string>
#include <string_view>

#include <deept/io/file.hpp>

namespace deept::detail::importing {

using ModelProto = ::ONNX_NAMESPACE::ModelProto;

/// Two bytes of a file can become a message of a few hundred. All messages may take this much, and some more for each
/// byte of the file.
inline constexpr std::size_t free_message_bytes = 64 * mebibyte, message_bytes_per_byte = 4;

/// Hands a file to the parser piece by piece, and breaks off once the parser's `arena` passes `limit`.
class WatchedInput final : public google::protobuf::io::CopyingInputStream {
 public:
  WatchedInput(std::string_view bytes, const google::protobuf::Arena& arena, std::size_t limit)
      : rest_(bytes), arena_(arena), limit_(limit) {}

  bool is_over() const { return arena_.SpaceAllocated() > limit_; }

  int Read(void* buffer, int size) override {
    const std::size_t count = is_over() ? 0 : rest_.copy(static_cast<char*>(buffer), size);
    rest_.remove_prefix(count);
    return static_cast<int>(count);
  }

 private:
  std::string_view rest_;
  const google::protobuf::Arena& arena_;
  std::size_t limit_;
};

inline std::shared_ptr<const ModelProto> parse_model(const std::string& bytes, const std::string& file) {
  require_in(file, !bytes.starts_with("version https://git-lfs"),
             "is a Git LFS pointer; fetch the model with git lfs pull");
  require_in(file, !bytes.starts_with("PK\3\4"),
             "is a zip archive, perhaps of torch.save; export the model with torch.onnx.export");
  const auto arena = std::make_shared<google::protobuf::Arena>();
  ModelProto* model = ModelProto::default_instance().New(arena.get());
  const std::size_t limit = free_message_bytes + message_bytes_per_byte * bytes.size();
  WatchedInput input(bytes, *arena, limit);
  google::protobuf::io::CopyingInputStreamAdaptor stream(&input);
  const bool parsed = bytes.size() < max_file_bytes && model->ParseFromZeroCopyStream(&stream);
  require_in(file, !input.is_over(), "its messages expand past the limit of ", limit, " bytes");
  require_in(file, parsed && model->has_graph(), "is not an ONNX model, or is truncated");
  return {arena, model};
}

}  // namespace deept::detail::importing
