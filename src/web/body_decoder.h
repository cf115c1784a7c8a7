#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "web/http.h"

namespace cudawhy {

// Receives the files of one upload, in order.
class FileSink {
 public:
  virtual ~FileSink() = default;
  // `field` is the name of a multipart upload's form field, or empty.
  virtual void BeginFile(std::string name, std::string_view field) = 0;
  virtual void Feed(std::string_view bytes) = 0;
};

// Takes a request's body apart as it arrives, in constant memory. Throws HttpError.
class BodyDecoder {
 public:
  virtual ~BodyDecoder() = default;
  virtual void Decode(std::string_view piece, bool last) = 0;
};

// Every part is a file. A part without a file name is pasted text, and is left out when empty.
std::unique_ptr<BodyDecoder> MakeMultipartDecoder(std::string_view boundary, FileSink& sink);

// The decoder for a multipart body, a form with the one field `log`, or else a raw log.
std::unique_ptr<BodyDecoder> MakeBodyDecoder(const Request& request, std::string_view first_piece,
                                             FileSink& sink);

}  // namespace cudawhy
