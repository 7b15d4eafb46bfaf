// SPDX-License-Identifier: Apache-2.0
#include "secrets/masking.hpp"

#include <gtest/gtest.h>

#include <random>
#include <sstream>

namespace quern::secrets {
namespace {

using Words = std::vector<std::string>;

// What is between « and » must become the mask, and all else must stay.
void expect_masked(const Words& marked) {
  const std::string opening = "«";
  const std::string closing = "»";
  Words given = marked;
  Words wanted = marked;
  for (std::size_t index = 0; index < marked.size(); ++index) {
    for (std::size_t at = 0; (at = wanted[index].find(opening)) != std::string::npos;) {
      wanted[index].replace(at, wanted[index].find(closing) + closing.size() - at, "***");
      for (const std::string& mark : {opening, closing})
        given[index].erase(given[index].find(mark), mark.size());
    }
  }
  EXPECT_EQ(command_without_secrets(given), wanted);
  EXPECT_EQ(command_without_secrets(wanted), wanted);
}

TEST(Secrets, AValueIsHiddenByItsName) {
  for (const char* word :
       {"--token=«abc»", "--password=«two words»", "-db_passwd=«1234»", "PGPASSWORD=«abc»",
        "AWS_SECRET_ACCESS_KEY=«/abc»", "--apiKey=«abc»", "--apikey=«abc»", "DB_PASS=«swordfish»",
        "SECRET_KEY_BASE=«abc»", "WANDB_KEY=«0a1b2c3d4e»", "--export=N=4,GITHUB_TOKEN=«abc»",
        "-Dstore.password=«abc»"})
    expect_masked({"./app", word, "in.lj"});
}

TEST(Secrets, AValueIsHiddenByTheArgumentBeforeIt) {
  expect_masked({"./app", "--password", "«two words»", "-n", "4", "-token", "«-Xy1»", "deck"});
  expect_masked({"lmp", "-var", "api_token", "«abc»", "-in", "in.lj"});
  expect_masked({"curl", "-u", "ann:«abc»", "--user=bob:«def»"});
  expect_masked({"/usr/bin/sshpass", "-p", "«abc»", "ssh", "-p", "22", "node"});
  expect_masked({"mysql", "-p«abc»", "results"});
}

TEST(Secrets, AUrlKeepsItsHostAndPath) {
  for (const char* word :
       {"https://ann:«a@b»@example.org/mesh.h5", "--db=postgres://ann:«a/b»@db:5432/runs",
        "https://«0123456789abcdef0123456789:x-oauth-basic»@example.org/a.git",
        "https://example.org/m.h5?X-Amz-Credential=«AB%2F1»&X-Amz-Signature=«beef»&part=2",
        "https://example.org/m.h5?sv=2024&sig=«a%2Bb»#top"})
    expect_masked({"./app", word});
}

TEST(Secrets, HeadersAndJsonKeepTheirNames) {
  for (const char* word :
       {"Authorization: «Basic YW5uOmFiYw==»", "X-Api-Key:«abc»", "--header=Cookie: «a=1; b=2»",
        "Bearer «abc»", R"({"steps": 4, "token": "«a\"b»", "secret": «12», "n": 2})"})
    expect_masked({"./app", word});
}

TEST(Secrets, AWellKnownTokenNeedsNoName) {
  const std::string tail = "0123456789abcdefghijABCDEFGHIJ012345";
  for (const char* start : {"ghp_", "glpat-", "hf_", "sk-", "xoxb-", "AKIA", "eyJ"})
    expect_masked({"./app", "«" + (start + tail) + "»", "--from=«" + (start + tail) + "»,b"});
  expect_masked({"./app", "«-----BEGIN RSA PRIVATE KEY-----\nabc\n»"});
}

TEST(Secrets, AScriptKeepsAllButItsSecrets) {
  for (const char* script :
       {"TOKEN=«abc» ./app -n 4; ./b --password «a\\ b»&&./c --secret='«a b»' deck",
        R"(curl -H "Authorization: «Bearer abc»" -u 'ann:«abc»' https://example.org | ./app)",
        R"(ssh node './app --token «abc»' && ./app "--token=«a b»" --token=«$(cat a b)» 7)",
        "./app --password \\\n  «abc» deck", R"(./app "--token" "«abc»" deck)"})
    expect_masked({"sh", "-c", script});
}

TEST(Secrets, ASimulationsArgumentsStay) {
  std::istringstream text(
      "--seed 12345 -key_frames 10 --key density --sort-key=cell_id --key 1234567 --pass 2 "
      "--low-pass butterworth --max-tokens 512 --token-file /home/ann/.token --no-password deck "
      "--tokenizer bpe -sig 1e-3 --keyword k3y4567 --monkey a1b2c3d4 --bypass cache in.secret 4 "
      "--commit 2030182f3a9c4e7b8d1a6c5e4f3b2a1908d7c6b5 /scratch/token/mesh.exo PWD=/home/ann "
      "hf_water_dimer_631g.inp sk-model-2024.txt ASIA_2020.nc -ksp_type cg -p 4 -u 1000:1000 "
      "https://example.org:8080/a@b?part=2 ssh://git@example.org/a.git --auth none --token -n 4 "
      "--kokkos-num-threads=8 --credentials ./keys.json");
  Words command{"./secret", "deck"};
  for (std::string word; text >> word;) command.push_back(word);
  expect_masked(command);
  expect_masked({"sh", "-c", "./app " + text.str()});
}

TEST(Secrets, AProgramsMetadataIsJudgedByKeyAndValue) {
  EXPECT_EQ(metadata_without_secrets("upload token", "abc"), "***");
  EXPECT_EQ(metadata_without_secrets("arguments", "-n 4 --token abc -v"), "-n 4 --token *** -v");
  EXPECT_EQ(metadata_without_secrets("Kokkos Version", "4.6.1"), "4.6.1");
}

TEST(Secrets, NoJumbleOfSyntaxLetsANamedSecretThrough) {
  const Words pieces{"token", "key", "-u", "-p", "mysql", "Bearer", "a", "://", "@", ":", "=",
                     " ",     "\"",  "'",  "\\", "\n",    "(",      ")", "?",   "&", "/", "--"};
  std::mt19937 random(1);
  for (int round = 0; round < 20'000; ++round) {
    std::string jumble;
    for (auto count = random() % 10; count > 0; --count) jumble += pieces[random() % pieces.size()];
    EXPECT_EQ(command_without_secrets({"sh", "-c", jumble, "--token=abc"}).back(), "--token=***");
  }
}

}  // namespace
}  // namespace quern::secrets
