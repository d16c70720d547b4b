// What a user's test with tpe::check would be. .ci/consumers builds it.
#include <gtest/gtest.h>

#include <thread>

#include "tpe/check.h"
#include "uploader.h"

namespace {

TEST(Uploader, LosesNothingAtShutdown) {
  const tpe::check::Report report = tpe::check::explore([] {
    Uploader uploader;
    std::jthread client([&] { uploader.send(); });
    uploader.stop();
    client.join();
    EXPECT_LE(uploader.accounted_for(), 1);
    tpe::check::expect(uploader.accounted_for() == 1, "every message is accounted for");
  });
  EXPECT_TRUE(report.passed()) << report;
  EXPECT_EQ(report.explanation.find("lacks some of the flags"), std::string::npos) << report;
}

TEST(Uploader, CannotAskFirst) {
  const tpe::check::Report report = tpe::check::explore([] {
    Uploader uploader;
    const std::jthread client([&] { uploader.send_if_open(); });
    uploader.stop();
  });
  EXPECT_EQ(report.failure, tpe::check::Failure::exception) << report;
  EXPECT_NE(report.explanation.find("uploader.cc:8"), std::string::npos) << report;
}

}  // namespace
