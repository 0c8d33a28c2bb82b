// The fields of Parquet's page headers that we read, by their numbers in the format's specification.

struct DataPageHeader {
  1: i32 num_values
}

struct PageHeader {
  2: i32 uncompressed_page_size
  3: i32 compressed_page_size
  5: optional DataPageHeader data_page_header
  8: optional DataPageHeader data_page_header_v2
}
