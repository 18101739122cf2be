#pragma once

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstddef>
#include <cstdio>  // before jpeglib.h, which needs it
#include <string>
#include <string_view>
#include <utility>

// clang-format off
#include <jpeglib.h>
// clang-format on

#include <deept/io/pictures/picture.hpp>

namespace deept::detail {

inline bool is_jpeg(std::string_view bytes) { return bytes.starts_with("\xFF\xD8\xFF"); }

/// Whether the TIFF structure of an EXIF segment tells viewers to turn or mirror the picture (Exif 2.32, 4.6.2).
inline bool exif_turns_picture(std::string_view tiff) {
  constexpr std::size_t entry_bytes = 12, orientation_tag = 0x112, long_type = 4, last_orientation = 8;
  const auto load = [&](std::size_t at, std::size_t width) -> std::size_t {
    return at + width <= tiff.size() ? load_unsigned(tiff.substr(at, width), tiff[0] == 'M') : 0;
  };
  const std::size_t directory = load(4, 4);
  for (std::size_t i = 0; i < load(directory, 2); ++i) {
    const std::size_t entry = directory + 2 + i * entry_bytes;
    const std::size_t value = load(entry + 8, load(entry + 2, 2) == long_type ? 4 : 2);
    if (load(entry, 2) == orientation_tag && value > 1 && value <= last_orientation) return true;
  }
  return false;
}

/// One use of libjpeg, with its default settings, which are Pillow's too.
class JpegDecoder {
 public:
  /// The samples as {height, width, channels}, grey or RGB.
  static StoredArray decode(std::string_view bytes, const std::string& file, const SizeCheck& check_size) {
    JpegDecoder decoder(file);
    decoder.read_header(bytes);
    // Programs differ on both: Pillow turns a picture only when asked, and CMYK has no one conversion.
    require_in(file, !decoder.is_turned(),
               "its EXIF orientation turns or mirrors it, which only some programs heed; save it upright, as "
               "PIL.ImageOps.exif_transpose does");
    const J_COLOR_SPACE colours = decoder.jpeg_.out_color_space;
    require_in(file, colours == JCS_GRAYSCALE || colours == JCS_RGB, "is a JPEG ",
               colours == JCS_CMYK ? "in CMYK" : "of unknown colours", "; save it as RGB");
    checked_pixels(decoder.jpeg_.image_height, decoder.jpeg_.image_width, check_size, file);
    return decoder.read_samples();
  }

  JpegDecoder(const JpegDecoder&) = delete;
  JpegDecoder& operator=(const JpegDecoder&) = delete;
  ~JpegDecoder() { jpeg_destroy_decompress(&jpeg_); }

 private:
  static constexpr int exif_marker = JPEG_APP0 + 1;
  static constexpr unsigned max_marker_bytes = 0xFFFF;

  explicit JpegDecoder(std::string file) : file_(std::move(file)) {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = on_error;
    // After a warning, libjpeg makes up the pixels that are missing or damaged.
    errors_.emit_message = [](j_common_ptr jpeg, int level) {
      if (level < 0) on_error(jpeg);
    };
  }

  static void on_error(j_common_ptr jpeg) {
    auto& decoder = *static_cast<JpegDecoder*>(jpeg->client_data);
    jpeg->err->format_message(jpeg, decoder.problem_.data());
    std::longjmp(decoder.jump_, 1);
  }

  /// Turns that long jump into an exception. The jump skips destructors, so `calls` must need none.
  template <class Calls>
  void guarded(Calls calls) {
    if (setjmp(jump_) != 0)
      throw FileError(concat(file_, ": the JPEG is truncated, damaged or of a rare kind (", problem_.data(), ")"));
    calls();
  }

  void read_header(std::string_view bytes) {
    guarded([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
      jpeg_save_markers(&jpeg_, exif_marker, max_marker_bytes);
      jpeg_read_header(&jpeg_, TRUE);
    });
  }

  bool is_turned() const {
    constexpr std::string_view exif("Exif\0\0", 6);
    for (jpeg_saved_marker_ptr marker = jpeg_.marker_list; marker != nullptr; marker = marker->next) {
      const std::string_view segment(reinterpret_cast<const char*>(marker->data), marker->data_length);
      if (segment.starts_with(exif) && exif_turns_picture(segment.substr(exif.size()))) return true;
    }
    return false;
  }

  StoredArray read_samples() {
    guarded([this] { jpeg_start_decompress(&jpeg_); });
    StoredArray image;
    image.shape = {jpeg_.output_height, jpeg_.output_width, static_cast<std::size_t>(jpeg_.output_components)};
    image.bytes.resize(count_elements(image.shape));
    guarded([&] {
      while (jpeg_.output_scanline < jpeg_.output_height) {
        auto* row = reinterpret_cast<JSAMPLE*>(&image.bytes[jpeg_.output_scanline * image.shape[1] * image.shape[2]]);
        jpeg_read_scanlines(&jpeg_, &row, 1);
      }
      jpeg_finish_decompress(&jpeg_);
    });
    return image;
  }

  std::string file_;
  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::array<char, JMSG_LENGTH_MAX> problem_{};
  std::jmp_buf jump_{};
};

/// A JPEG, as `planes_of` gives it.
inline StoredArray parse_jpeg(std::string_view bytes, const std::string& file, bool prefer_grey,
                              const SizeCheck& check_size = {}) {
  return planes_of(JpegDecoder::decode(bytes, file, check_size), file, prefer_grey);
}

}  // namespace deept::detail
