#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>
#include <thread>
#include <vector>

#include "base/error.h"
#include "web/body_decoder.h"
#include "web/connection.h"
#include "web/http.h"
#include "web/settings.h"
#include "web/slots.h"

namespace cudawhy {
namespace {

using namespace std::chrono_literals;
using Files = std::vector<std::pair<std::string, std::string>>;

struct CollectedFiles : FileSink {
  void BeginFile(std::string name, std::string_view /*field*/) override {
    files.emplace_back(std::move(name), "");
  }
  void Feed(std::string_view bytes) override { files.back().second += bytes; }
  Files files;
};

Files DecodeMultipart(std::string_view body, size_t piece_bytes) {
  CollectedFiles sink;
  const auto decoder = MakeMultipartDecoder("xyz", sink);
  for (size_t at = 0; at < body.size(); at += piece_bytes) {
    decoder->Decode(body.substr(at, piece_bytes), at + piece_bytes >= body.size());
  }
  return sink.files;
}

constexpr std::string_view kUpload =
    "preamble\r\n--xyz\r\n"
    "content-disposition: form-data; name=\"log\"\r\n\r\n"
    "typed\r\n--xy\r\n\r\n--xyz \r\n"
    "Content-Disposition: form-data; name=\"files\"; filename=\"\"\r\n\r\n"
    "\r\n--xyz\r\n"
    "Content-Type: text/plain\r\nContent-Disposition: form-data; filename=\"a; b.log\"\r\n\r\n"
    "\r\n--xyz\r\n\r\n"
    "no headers --xyz\r\n--xyz--\r\nepilogue";

TEST(Multipart, GivesTheSameFilesInPiecesOfAnySize) {
  const Files expected = {
      {"pasted text", "typed\r\n--xy\r\n"}, {"a; b.log", ""}, {"pasted text", "no headers --xyz"}};
  for (size_t size = 1; size <= kUpload.size(); ++size) {
    EXPECT_EQ(DecodeMultipart(kUpload, size), expected) << size;
  }
}

TEST(Multipart, RefusesABodyCutAnywhereBeforeItsEnd) {
  for (size_t size = 1; size <= kUpload.find("--xyz--") + 6; ++size) {
    EXPECT_THROW(DecodeMultipart(kUpload.substr(0, size), 7), HttpError) << size;
  }
}

TEST(Multipart, RefusesEndlessPartHeaders) {
  CollectedFiles sink;
  EXPECT_THROW(
      MakeMultipartDecoder("xyz", sink)->Decode("--xyz\r\n" + std::string(9000, 'a'), false),
      HttpError);
}

TEST(Multipart, ADamagedBodyHasOneOutcomeHoweverItArrives) {
  const auto outcome = [](std::string_view body, size_t piece_bytes) -> std::optional<Files> {
    try {
      return DecodeMultipart(body, piece_bytes);
    } catch (const HttpError&) {
      return std::nullopt;
    }
  };
  std::mt19937 random(7);
  for (int round = 0; round < 2000; ++round) {
    std::string body(kUpload);
    for (int edit = 0; edit < 3; ++edit) {
      const std::string_view splice = kUpload.substr(random() % kUpload.size(), random() % 12);
      body.replace(random() % body.size(), random() % 8, splice);
    }
    ASSERT_EQ(outcome(body, 1 + random() % 20), outcome(body, body.size())) << body;
  }
}

TEST(FormValue, DecodesEscapesThatPiecesSplit) {
  constexpr std::string_view kEncoded = "a+b%0A%3c100%+%zz%-1%4";
  for (size_t cut = 0; cut <= kEncoded.size(); ++cut) {
    FormValueDecoder decoder;
    std::string text = decoder.Decode(kEncoded.substr(0, cut), false);
    text += decoder.Decode(kEncoded.substr(cut), true);
    EXPECT_EQ(text, "a b\n<100% %zz%-1%4") << cut;
  }
}

TEST(HeaderParameter, ReadsQuotedAndBareValues) {
  EXPECT_EQ(HeaderParameter("multipart/form-data; charset=x; Boundary=aB", "boundary"), "aB");
  EXPECT_EQ(HeaderParameter(R"(a; name="filename=x"; filename="C:\l\"og")", "filename"),
            R"(C:\l"og)");
  EXPECT_EQ(HeaderParameter("form-data; name=log", "filename"), std::nullopt);
}

TEST(ByteSize, ParsesWhatItFormats) {
  for (const int64_t bytes : {int64_t{1}, int64_t{999}, int64_t{32} << 10, int64_t{2} << 30}) {
    EXPECT_EQ(ParseByteSize("--size", FormatByteSize(bytes)), bytes);
  }
  EXPECT_EQ(ParseByteSize("--size", "5m"), 5 << 20);
  for (const char* bad : {"", "0", "-1", "1.5G", "G", "2X", "99999999999T"}) {
    EXPECT_THROW(ParseByteSize("--size", bad), UserError) << bad;
  }
}

TEST(Connection, ReadsAChunkedRequestSplitAtAnyByte) {
  constexpr std::string_view kWire =
      "POST /a?b=c+d HTTP/1.1\r\nX-Y: z\r\nTransfer-Encoding: chunked\r\n\r\n"
      "3;e=f\r\nabc\r\n2\r\nde\r\n0\r\nTrailer: g\r\n\r\n";
  const ServerSettings settings;
  for (size_t cut = 1; cut < kWire.size(); ++cut) {
    const std::pair<Socket, Socket> ends = Socket::Pair();
    ends.first.Write(kWire.substr(0, cut), DeadlineIn(10s));
    const std::jthread client([&] {
      while (ends.second.WaitReadable(DeadlineIn(0s))) std::this_thread::yield();
      ends.first.Write(kWire.substr(cut), DeadlineIn(10s));
    });
    Connection connection(ends.second, settings);
    const Request request = connection.ReadHead();
    EXPECT_EQ(request.Parameter("b"), "c d") << cut;
    EXPECT_EQ(request.Header("x-y"), "z") << cut;
    EXPECT_EQ(connection.ReadBody(), "abcde") << cut;
    EXPECT_TRUE(connection.BodyEnded()) << cut;
  }
}

TEST(Slots, ServeWaitersInOrderAndTimeOut) {
  Slots slots(1);
  std::vector<size_t> order;
  {
    std::vector<std::jthread> waiters;
    const Slots::Held held(slots, DeadlineIn(0s));
    EXPECT_THROW(Slots::Held(slots, DeadlineIn(1ms)), HttpError);
    for (size_t i = 0; i < 3; ++i) {
      waiters.emplace_back([&, i] {
        const Slots::Held turn(slots, DeadlineIn(60s));
        order.push_back(i);
      });
      while (slots.Waiting() <= i) std::this_thread::yield();
    }
  }
  EXPECT_THAT(order, testing::ElementsAre(0, 1, 2));
  EXPECT_NO_THROW(Slots::Held(slots, DeadlineIn(0s)));
}

}  // namespace
}  // namespace cudawhy
