#pragma once

#include <png.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdio>
#include <new>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <deept/io/pictures/picture.hpp>

namespace deept::detail {

inline bool is_png(std::string_view bytes) { return bytes.starts_with("\x89PNG"); }

/// One use of libpng, whose simplified interface does not serve because it converts gamma.
class PngDecoder {
 public:
  /// The stored samples as {height, width, channels}, of 8 or 16 bits, with a palette looked up. Any transparency
  /// becomes an alpha channel.
  static StoredArray decode(std::string_view bytes, const std::string& file, const SizeCheck& check_size) {
    PngDecoder decoder(bytes, file);
    decoder.read_header(check_size);
    StoredArray image = decoder.read_samples();
    if (decoder.has_palette()) decoder.apply_palette(image);
    return image;
  }

  PngDecoder(const PngDecoder&) = delete;
  PngDecoder& operator=(const PngDecoder&) = delete;
  ~PngDecoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

 private:
  PngDecoder(std::string_view bytes, std::string file)
      : rest_(bytes),
        file_(std::move(file)),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {})),
        info_(png_create_info_struct(png_)) {
    if (info_ == nullptr) {
      png_destroy_read_struct(&png_, nullptr, nullptr);
      throw std::bad_alloc();
    }
  }

  static void on_error(png_structp png, png_const_charp message) {
    auto& problem = static_cast<PngDecoder*>(png_get_error_ptr(png))->problem_;
    std::snprintf(problem.data(), problem.size(), "%s", message);
    png_longjmp(png, 1);
  }

  static void on_read(png_structp png, png_bytep target, std::size_t count) {
    std::string_view& rest = static_cast<PngDecoder*>(png_get_io_ptr(png))->rest_;
    if (count > rest.size()) png_error(png, "truncated");
    std::copy_n(rest.begin(), count, target);
    rest.remove_prefix(count);
  }

  /// Turns libpng's long jump into an exception. The jump skips destructors, so `calls` must need none.
  template <class Calls>
  void guarded(Calls calls) {
    if (setjmp(png_jmpbuf(png_)) != 0) throw FileError(concat(file_, ": the PNG is damaged (", problem_.data(), ")"));
    calls();
  }

  bool has_palette() const { return png_get_color_type(png_, info_) == PNG_COLOR_TYPE_PALETTE; }

  void read_header(const SizeCheck& check_size) {
    guarded([this] {
      png_set_read_fn(png_, this, on_read);
      png_set_crc_action(png_, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
      png_set_benign_errors(png_, 0);
      png_set_keep_unknown_chunks(png_, PNG_HANDLE_CHUNK_NEVER, nullptr, -1);  // Skips all that leave samples alone.
      png_read_info(png_, info_);
    });
    const std::size_t pixels =
        checked_pixels(png_get_image_height(png_, info_), png_get_image_width(png_, info_), check_size, file_);
    constexpr std::size_t best_deflate_ratio = 1032;
    const std::size_t bits = pixels * png_get_channels(png_, info_) * png_get_bit_depth(png_, info_);
    require_in(file_, bits / 8 <= best_deflate_ratio * (rest_.size() + 1), "the PNG is damaged (too short for its ",
               pixels, " pixels)");
    guarded([this] {
      (has_palette() ? png_set_packing : png_set_expand)(png_);
      png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    });
  }

  StoredArray read_samples() {
    StoredArray image;
    image.shape = {png_get_image_height(png_, info_), png_get_image_width(png_, info_), png_get_channels(png_, info_)};
    image.format = {NumberFormat::Kind::unsigned_integer, png_get_bit_depth(png_, info_) / std::size_t{8}, true};
    const std::size_t row_bytes = png_get_rowbytes(png_, info_);
    image.bytes.resize(image.shape[0] * row_bytes);
    std::vector<png_bytep> rows(image.shape[0]);
    for (std::size_t y = 0; y < rows.size(); ++y) rows[y] = reinterpret_cast<png_bytep>(&image.bytes[y * row_bytes]);
    guarded([&] {
      png_read_image(png_, rows.data());
      png_read_end(png_, nullptr);
    });
    return image;
  }

  /// libpng's own expansion paints an index past the palette black.
  void apply_palette(StoredArray& image) const {
    png_colorp colours = nullptr;
    png_bytep alphas = nullptr;
    int colour_count = 0;
    int alpha_count = 0;
    png_get_PLTE(png_, info_, &colours, &colour_count);
    png_get_tRNS(png_, info_, &alphas, &alpha_count, nullptr);
    std::string samples;
    for (const char byte : image.bytes) {
      const int index = static_cast<unsigned char>(byte);
      require_in(file_, index < colour_count, "the PNG is damaged (colour ", index, " is not in its palette)");
      const png_byte alpha = index < alpha_count ? alphas[index] : 255;
      for (const png_byte sample : {colours[index].red, colours[index].green, colours[index].blue, alpha}) {
        samples += static_cast<char>(sample);
      }
    }
    image.bytes = std::move(samples);
    image.shape[2] = 4;
  }

  std::string_view rest_;
  std::string file_;
  std::array<char, 128> problem_{};
  png_structp png_;
  png_infop info_;
};

/// An opaque PNG, as `planes_of` gives it.
inline StoredArray parse_png(std::string_view bytes, const std::string& file, bool prefer_grey,
                             const SizeCheck& check_size = {}) {
  return planes_of(PngDecoder::decode(bytes, file, check_size), file, prefer_grey);
}

}  // namespace deept::detail
