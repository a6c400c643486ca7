#include "base/files/gzip.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include "base/system/shared_library.hpp"

namespace hiwater {

namespace {

constexpr int with_gzip_header = 16;  // Added to zlib's windowBits, it selects the gzip format.

#ifdef HIWATER_LINKS_ZLIB
#define HIWATER_ZLIB HIWATER_LINK
SharedLibrary zlib() { return SharedLibrary::if_loaded("libz.so.1"); }
#else
#define HIWATER_ZLIB HIWATER_BIND
SharedLibrary zlib() { return SharedLibrary::require("libz.so.1", "zlib1g"); }
#endif

struct Deflate {
  SharedLibrary library_ = zlib();
  HIWATER_ZLIB(start, deflateInit2_);
  HIWATER_ZLIB(bound, deflateBound);
  HIWATER_ZLIB(step, deflate);
  HIWATER_ZLIB(end, deflateEnd);
};

}  // namespace

std::string gzip(std::string_view bytes) {
  const Deflate deflate;
  z_stream stream{};
  if (deflate.start(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + with_gzip_header,
                    MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY, ZLIB_VERSION, sizeof stream) != Z_OK)
    throw std::bad_alloc();
  std::string output(deflate.bound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = static_cast<uInt>(output.size());
  deflate.step(&stream, Z_FINISH);
  output.resize(stream.total_out);
  deflate.end(&stream);
  return output;
}

struct Gunzip::State {
  std::string source;
  SharedLibrary library_ = zlib();
  HIWATER_ZLIB(start, inflateInit2_);
  HIWATER_ZLIB(step, inflate);
  HIWATER_ZLIB(reset, inflateReset);
  HIWATER_ZLIB(end, inflateEnd);

  z_stream stream{};
  std::string input;
  bool is_in_a_member = false;
  bool has_more_output = false;
};

Gunzip::Gunzip(std::string source) : state_(new State{std::move(source)}) {
  if (state_->start(&state_->stream, MAX_WBITS + with_gzip_header, ZLIB_VERSION,
                    sizeof(z_stream)) != Z_OK)
    throw std::bad_alloc();
}

Gunzip::~Gunzip() { state_->end.call_unchecked(&state_->stream); }

bool Gunzip::needs_input() const {
  return state_->stream.avail_in == 0 && !state_->has_more_output;
}

void Gunzip::feed(std::string bytes) {
  state_->input = std::move(bytes);
  state_->stream.next_in = reinterpret_cast<Bytef*>(state_->input.data());
  state_->stream.avail_in = static_cast<uInt>(state_->input.size());
}

std::string Gunzip::decompress(std::size_t max_bytes) {
  z_stream& stream = state_->stream;
  // Tapes and some archivers pad a file with zeros.
  for (; !state_->is_in_a_member && stream.avail_in > 0 && *stream.next_in == 0; --stream.avail_in)
    ++stream.next_in;
  if (needs_input()) return {};
  std::string output(max_bytes, '\0');
  stream.next_out = reinterpret_cast<Bytef*>(output.data());
  stream.avail_out = static_cast<uInt>(max_bytes);
  const int status = state_->step(&stream, Z_NO_FLUSH);
  if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
    throw Error(fmt::format("{}: its gzip data is damaged: {}", state_->source,
                            stream.msg ? stream.msg : "no detail"));
  state_->is_in_a_member = status != Z_STREAM_END;
  state_->has_more_output = status != Z_STREAM_END && stream.avail_out == 0;
  output.resize(max_bytes - stream.avail_out);
  if (status == Z_STREAM_END) state_->reset(&stream);
  return output;
}

void Gunzip::require_complete() const {
  if (state_->is_in_a_member)
    throw Error(state_->source + ": its gzip data ends too early",
                "to read what there is, pipe it through zcat");
}

}  // namespace hiwater
