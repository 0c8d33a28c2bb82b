// The fields of Parquet's page headers that we read, by their numbers in the format's specification.

struct Header {
  1: i32 num_values
  2: i32 encoding
}

struct HeaderV2 {
  1: i32 num_values
  4: i32 encoding
}

struct PageHeader {
  2: i32 uncompressed_page_size
  3: i32 compressed_page_size
  5: optional Header data_page_header
  7: optional Header dictionary_page_header
  8: optional HeaderV2 data_page_header_v2
}
