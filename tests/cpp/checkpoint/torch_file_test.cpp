#include <ATen/ops/_efficientzerotensor.h>
#include <ATen/ops/arange.h>
#include <caffe2/serialize/inline_container.h>

#include <fstream>

#include "checkpoint/fixtures.hpp"

namespace nt::test {

using namespace std::string_literals;

class TorchFile : public ::testing::Test {
 protected:
  LoadedState read_bytes(const std::string& bytes) const {
    std::ofstream(path_, std::ios::binary) << bytes;
    return read_torch_file(path_);
  }

  LoadedState read_pickle(const std::string& program) const {
    caffe2::serialize::PyTorchStreamWriter zip(path_.string());
    zip.writeRecord("data.pkl", program.data(), program.size());
    zip.writeRecord("data/0", "12345678", 8);
    zip.writeEndOfFile();
    return read_torch_file(path_);
  }

  std::string refusal_of(const std::string& program) const {
    return error_of<IoError>([&] { read_pickle(program); });
  }

  // A float tensor over the two elements of record 0; each argument is pickled already.
  static std::string tensor_pickle(const std::string& offset, const std::string& sizes,
                                   const std::string& strides) {
    return "ctorch._utils\n_rebuild_tensor_v2\n((Nctorch\nFloatStorage\n\x8c\x01"
           "0NK\x02tQ" +
           offset + '(' + sizes + "t(" + strides + "t\x89NtR.";
  }

  TempFolder folder_;
  fs::path path_ = folder_.path() / "model.pt";
};

TEST_F(TorchFile, KeepsPlainData) {
  const Value tree = Dict{{"numbers", List{0, -1, INT64_MIN, INT64_MAX, 0.1, -INFINITY, true}},
                          {7, Tuple{{nullptr, "caf\xc3\xa9", "stray \xff\x80\xed\xb3\x80"}}},
                          {Tuple{{1, "a"}}, Dict{}}};
  const LoadedState loaded = read_bytes(file_bytes(tree));
  EXPECT_TRUE(loaded.state == tree);
  EXPECT_EQ(loaded.state.at(7).kind(), Value::Kind::tuple);
  EXPECT_FALSE(loaded.simplified);
}

TEST_F(TorchFile, ViewsShareTheirMemoryAfterLoading) {
  const at::Tensor base = at::arange(12).reshape({3, 4});
  const at::Tensor view = base.t().slice(0, 1);
  const List loaded = read_bytes(file_bytes(List{base, view})).state.as_list();
  EXPECT_TRUE(as_tensor(loaded[1]).equal(view));
  EXPECT_TRUE(as_tensor(loaded[1]).is_alias_of(as_tensor(loaded[0])));
}

TEST_F(TorchFile, KeepsZerosThatHaveNoMemory) {
  const Value loaded = read_bytes(file_bytes(at::_efficientzerotensor({3}))).state;
  EXPECT_TRUE(as_tensor(loaded).equal(at::full({3}, 0.0)));
}

TEST_F(TorchFile, RefusesATensorWhoseMemoryWasFreed) {
  const at::Tensor freed = at::arange(3);
  freed.storage().set_nbytes(0);
  EXPECT_THAT(error_of<UsageError>([&] { file_bytes(freed); }), HasSubstr("has been freed"));
}

TEST_F(TorchFile, NamesWhatItCannotWrite) {
  EXPECT_THAT(error_of<UsageError>([] { file_bytes(Dict{{"a", List{1, Value::object(2)}}}); }),
              HasSubstr(R"(state["a"][1])"));
}

TEST_F(TorchFile, StepsOverUnknownObjectsAndSaysSo) {
  const LoadedState loaded = read_pickle("}(K\x01K\x02K\x03"s + "cargparse\nNamespace\n)\x81}bu.");
  EXPECT_EQ(loaded.state.at(1).as_int(), 2);
  EXPECT_EQ(loaded.state.at(3).get_if<SkippedObject>()->type, "argparse.Namespace");
  EXPECT_THAT(loaded.skipped, ElementsAre("state[3] (argparse.Namespace)"));
}

TEST_F(TorchFile, RefusesEveryTruncationByName) {
  const std::string bytes = file_bytes(state_at(3));
  for (size_t size = 0; size < bytes.size(); size += 13) {
    EXPECT_THAT(error_of<IoError>([&] { read_bytes(bytes.substr(0, size)); }),
                HasSubstr("model.pt"));
  }
}

TEST_F(TorchFile, NoFlippedBitChangesWhatIsLoaded) {
  const std::string bytes = file_bytes(state_at(3));
  for (size_t i = 0; i < bytes.size(); ++i) {
    std::string flipped = bytes;
    flipped[i] = static_cast<char>(flipped[i] ^ (1 << i % 8));
    try {
      EXPECT_TRUE(file_bytes(read_bytes(flipped).state) == bytes) << "byte " << i;
    } catch (const IoError& error) {
      EXPECT_THAT(error.what(), HasSubstr("model.pt"));
    }
  }
}

TEST_F(TorchFile, RefusesTensorsThatReachOutsideTheirStorage) {
  const std::string one = "K\x01";
  const std::string zero = "K\0"s;
  const std::string huge = "\x8a\x08\0\0\0\0\0\0\0\x40"s;
  EXPECT_EQ(as_tensor(read_pickle(tensor_pickle(one, one, one)).state).numel(), 1);
  for (const std::string& program :
       {tensor_pickle(one, "K\x02", one), tensor_pickle(zero, huge, one),
        tensor_pickle(zero, huge, zero), tensor_pickle(zero, "K\x05", huge),
        tensor_pickle(zero, huge + huge, zero + zero), tensor_pickle(zero, one, "")}) {
    EXPECT_THAT(refusal_of(program), HasSubstr("more elements than the file holds"));
  }
}

TEST_F(TorchFile, RefusesDeepAndSelfContainingTrees) {
  EXPECT_THAT(refusal_of("N" + std::string(200'000, '\x85') + '.'), HasSubstr("nested deeper"));
  EXPECT_THAT(refusal_of("]q\x01h\x01"s + "a."), HasSubstr("contains itself"));
}

TEST_F(TorchFile, RefusesATreeThatDoublesAtEachLevel) {
  std::string program = "N";
  for (int level = 0; level < 60; ++level) program += "q\x01h\x01\x86";
  EXPECT_THAT(refusal_of(program + '.'), HasSubstr("fill the memory"));
}

TEST_F(TorchFile, RefusesMalformedPickles) {
  for (const char* program : {"", ".", "Nt.", "h\x05.", "X\xff\xff\xff\xff.", "cos", "N(00t."}) {
    EXPECT_THAT(refusal_of(program), HasSubstr("malformed")) << program;
  }
}

}  // namespace nt::test
