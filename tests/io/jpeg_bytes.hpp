#pragma once

#include <cstdlib>
#include <string>

#include <deept/io/pictures/jpeg.hpp>

namespace deept::test {

/// A JPEG file of one `colour` throughout: one byte of grey, three of RGB or four of CMYK.
inline std::string jpeg(unsigned width, unsigned height, const std::string& colour, bool progressive = false) {
  jpeg_error_mgr errors{};
  jpeg_compress_struct writer{};
  writer.err = jpeg_std_error(&errors);
  jpeg_create_compress(&writer);
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
  jpeg_mem_dest(&writer, &bytes, &size);
  writer.image_width = width;
  writer.image_height = height;
  writer.input_components = static_cast<int>(colour.size());
  writer.in_color_space = colour.size() == 1 ? JCS_GRAYSCALE : colour.size() == 3 ? JCS_RGB : JCS_CMYK;
  jpeg_set_defaults(&writer);
  jpeg_set_quality(&writer, 100, TRUE);
  if (progressive) jpeg_simple_progression(&writer);
  jpeg_start_compress(&writer, TRUE);
  std::string row;
  for (unsigned x = 0; x < width; ++x) row += colour;
  auto* samples = reinterpret_cast<JSAMPLE*>(row.data());
  for (unsigned y = 0; y < height; ++y) jpeg_write_scanlines(&writer, &samples, 1);
  jpeg_finish_compress(&writer);
  std::string file(bytes, bytes + size);
  jpeg_destroy_compress(&writer);
  std::free(bytes);
  return file;
}

/// A JPEG `file` with an EXIF orientation, where 1 is upright.
inline std::string oriented(std::string file, char orientation) {
  using namespace std::string_literals;
  return file.insert(
      2, "\xFF\xE1\0\x22"s + "Exif\0\0II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0"s + orientation + std::string(7, '\0'));
}

}  // namespace deept::test
